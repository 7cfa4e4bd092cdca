package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

// file is an entry of an archive. It keeps nothing of the machine: no owner, time or umask.
type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// readFiles returns the files under dir in lexical order, named as if dir were called top.
func readFiles(dir, top string) (files []file, err error) {
	tree := os.DirFS(dir)
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f := file{name: path.Join(top, name), mode: 0o644}
		if strings.TrimSuffix(name, ".exe") == "kgroups" {
			f.mode = 0o755
		}
		f.data, err = fs.ReadFile(tree, name)
		files = append(files, f)
		return err
	})
	return files, err
}

func tarball(files []file, modified time.Time) ([]byte, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: modified}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return gzipped(archive.Bytes()), err
}

func zipped(files []file, modified time.Time) ([]byte, error) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode)
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}

func gzipped(data []byte) []byte {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	// Only the buffer could fail, and it never does.
	_, _ = w.Write(data)
	_ = w.Close()
	return compressed.Bytes()
}

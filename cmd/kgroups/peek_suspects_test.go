package main

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// writeValues adds records to the first partition.
func (s scene) writeValues(t *testing.T, codec kgo.CompressionCodec, values ...[]byte) {
	t.Helper()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: s.topic, Value: value})
	}
	producer := s.NewClient(t, kgo.ProducerBatchCompression(codec))
	must(t, producer.ProduceSync(kafkatest.Context(t), records...).FirstErr())
}

func TestPeekFindsTheRecordThatDoesNotDecode(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"avro": `"note":"Zoë"`, "protobuf": `"total":{"currency":"EUR","cents":"-1250"}`, "json": `value   {"age":7}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			registry := kafkatest.NewRegistry(t)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, password, _ := r.BasicAuth(); password == "hunter2" {
					registry.ServeHTTP(w, r)
				} else {
					http.Error(w, password, http.StatusUnauthorized)
				}
			}))
			defer server.Close()
			config := filepath.Join(t.TempDir(), "client.properties")
			must(t, os.WriteFile(config, []byte("schema.registry.url="+server.URL+"\nbasic.auth.user.info=u:hunter2"),
				0o600))
			s := peekScene(t, kafkatest.Real(t))
			values := slices.Repeat([][]byte{registry.Records[name].Data}, 30)
			values[22] = values[22][:len(values[22])-1]
			s.writeValues(t, kgo.NoCompression(), values...)
			s.Commit(t, s.group, s.topic, map[int32]int64{0: 10})

			s.kgroups(t, "--peek", "--command-config", config).Expect(t, 0, clitest.Stdout(content,
				"  ...\n  offset 22 ", "it does not decode", "12 good records before would be skipped too",
				":0 --to-offset 23 --save-skipped skipped-", ".jsonl --force --dry-run\n"))
			if registry.MostAsked() != 1 {
				t.Errorf("a schema was fetched %d times", registry.MostAsked())
			}
			s.kgroups(t, "--peek", "--command-config", config, "--json").Expect(t, 0,
				clitest.Field("groups.partitions.suspects.reason", "undecodable"),
				clitest.Field("groups.partitions.suspects.record.value.schema.undecodable", true))

			refused := s.kgroups(t, "--peek", "--schema-registry", strings.Replace(server.URL, "//", "//u:wrong1@", 1))
			refused.Expect(t, 0, clitest.Stdout("schema id ", "Not decoded: the registry answered 401",
				"No suspect was found in 20 unread records."))
			if strings.Contains(refused.Stdout+refused.Stderr, "wrong1") {
				t.Errorf("the password is shown: %s", refused)
			}
			s.kgroups(t, "--peek").Expect(t, 0, clitest.Stdout("schema id ", "readable: ", "Add --schema-registry"))
		})
	}
}

func TestNumbersDoNotUseUpTheRequestsToARegistry(t *testing.T) {
	t.Parallel()
	registry := kafkatest.NewRegistry(t)
	server := httptest.NewServer(registry)
	defer server.Close()
	var values [][]byte
	for n := range uint64(600) {
		values = append(values, binary.BigEndian.AppendUint64(nil, (1000+n)<<24))
	}
	s := peekScene(t, kafkatest.Fake(t))
	s.writeValues(t, kgo.NoCompression(), append(values, registry.Records["avro"].Data)...)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	s.kgroups(t, "--peek", "--records", "1000", "--schema-registry", server.URL).
		Expect(t, 0, clitest.Stdout(`"note":"Zoë"`))
}

func TestEightBytesAreFramedIfTheOtherRecordsAre(t *testing.T) {
	t.Parallel()
	registry := kafkatest.NewRegistry(t)
	server := httptest.NewServer(registry)
	defer server.Close()
	values := slices.Repeat([][]byte{registry.Records["avro"].Data}, 12)
	values[11] = values[11][:8]
	s := peekScene(t, kafkatest.Fake(t))
	s.writeValues(t, kgo.NoCompression(), values...)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 10})
	s.kgroups(t, "--peek", "--schema-registry", server.URL, "--json").Expect(t, 0,
		clitest.Field("groups.partitions.suspects.offset", 11),
		clitest.Field("groups.partitions.records.value.schema.undecodable", false, true))
}

func TestANumberIsNotFramedByTheSchemaOfItsValue(t *testing.T) {
	t.Parallel()
	value := kafkatest.NewRegistry(t).Records["avro"].Data
	s := peekScene(t, kafkatest.Fake(t))
	record := &kgo.Record{Topic: s.topic, Key: value[:8], Value: value}
	must(t, s.Client.ProduceSync(kafkatest.Context(t), record).FirstErr())
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 0})
	s.kgroups(t, "--peek", "--json").Expect(t, 0, clitest.Field("groups.partitions.records.key.schema", nil))
}

func TestPeekOffersNoSkipForANewCodec(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Real(t))
	values := slices.Repeat([][]byte{fmt.Appendf(nil, `{"pad": "%0200d"}`, 0)}, 20)
	s.writeValues(t, kgo.NoCompression(), values...)
	s.writeValues(t, kgo.ZstdCompression(), values...)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 20})
	r := s.kgroups(t, "--peek")
	r.Expect(t, 0, clitest.Stdout("offset 20 is the first in a zstd batch", "Skipping cannot help", `value   {"pad"`))
	if strings.Contains(r.Stdout, "--to-offset") {
		t.Errorf("a skip is offered: %s", r)
	}
	s.kgroups(t, "--peek", "--json").Expect(t, 0, clitest.Field("groups.partitions.suspects.skippable", false))
}

func TestPeekAroundAnAbortedTransaction(t *testing.T) {
	t.Parallel()
	s := peekScene(t, kafkatest.Real(t))
	s.produce(t, 10)
	s.abortedRun(t, 3, 14)
	s.produce(t, 2)
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 9})
	s.kgroups(t, "--peek").Expect(t, 0,
		clitest.Stdout("offset 10 belongs to an aborted transaction", "1 good record before", "--to-offset 13 "))

	// The marker at 13 is no record.
	s.Commit(t, s.group, s.topic, map[int32]int64{0: 15})
	s.kgroups(t, "--peek", "--before", "2", "--json").Expect(t, 0,
		clitest.Field("groups.partitions.before.offset", 12, 14))
}

# packaging/dist runs nfpm in a folder that holds the files, and sets the variables.
name: kgroups
arch: ${ARCH}
platform: linux
version: ${VERSION}
section: admin
maintainer: ${MAINTAINER}
description: |-
  Inspect and repair Kafka consumer groups
  Lists, describes and diagnoses groups, removes their members, and resets,
  exports and deletes their offsets.
rpm:
  # The default is the name of the machine, which would make builds differ.
  buildhost: localhost
contents:
  - src: kgroups
    dst: /usr/bin/kgroups
    file_info: { mode: 0755 }
  - src: kgroups.1.gz
    dst: /usr/share/man/man1/kgroups.1.gz
    file_info: { mode: 0644 }
  - src: THIRD-PARTY-NOTICES.txt
    dst: /usr/share/doc/kgroups/copyright
    file_info: { mode: 0644 }
    packager: deb
  - src: THIRD-PARTY-NOTICES.txt
    dst: /usr/share/licenses/kgroups/THIRD-PARTY-NOTICES.txt
    file_info: { mode: 0644 }
    type: license
    packager: rpm
  - src: completions/kgroups.bash
    dst: /usr/share/bash-completion/completions/kgroups
    file_info: { mode: 0644 }
  - src: completions/kgroups.fish
    dst: /usr/share/fish/vendor_completions.d/kgroups.fish
    file_info: { mode: 0644 }
  - src: completions/kgroups.zsh
    dst: /usr/share/zsh/vendor-completions/_kgroups
    file_info: { mode: 0644 }
    packager: deb
  - src: completions/kgroups.zsh
    dst: /usr/share/zsh/site-functions/_kgroups
    file_info: { mode: 0644 }
    packager: rpm

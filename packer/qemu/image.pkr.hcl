# Bakes the clocksource into a copy of a disk image. See docs/images.md.

variable "watch" {
  description = "Also put in the check that watches the clock each minute."
  type        = bool
  default     = false
}

variable "clocksource" {
  type        = string
  default     = "auto"
  description = "A kernel name such as tsc, or auto for a rule that picks by platform at each boot."
}

variable "source_image" {
  type        = string
  description = "A bootable raw or qcow2 disk that has sshd and Python, and accepts the key."
}

variable "source_checksum" {
  type        = string
  default     = "none"
  description = "Such as sha256:..."
}

variable "ssh_username" {
  type        = string
  default     = "root"
  description = "root, or a user who may use sudo without a password."
}

variable "ssh_private_key_file" {
  type = string
}

variable "cloud_init_files" {
  type        = list(string)
  default     = []
  description = "The user-data and meta-data files for a cloud image, which get the key into it."
}

variable "accelerator" {
  type        = string
  default     = "kvm"
  description = "kvm, or tcg for software emulation."
}

variable "output_directory" {
  type    = string
  default = "build/image"
}

source "qemu" "image" {
  iso_url          = var.source_image
  iso_checksum     = var.source_checksum
  disk_image       = true
  skip_resize_disk = true
  skip_compaction  = true
  format           = "qcow2"
  output_directory = var.output_directory
  vm_name          = "image.qcow2"

  accelerator  = var.accelerator
  machine_type = "q35"
  memory       = 1024
  headless     = true
  boot_wait    = "1s"
  cd_files     = var.cloud_init_files
  cd_label     = "cidata"
  qemuargs = [
    ["-cpu", var.accelerator == "kvm" ? "host" : "Westmere,+rdrand,check=off"],
    # Baking needs no network. Packer's default would also open the builder's SSH port on every address.
    ["-netdev", "user,id=user.0,restrict=on,hostfwd=tcp:127.0.0.1:{{ .SSHHostPort }}-:22"],
  ]

  ssh_username           = var.ssh_username
  ssh_private_key_file   = var.ssh_private_key_file
  ssh_timeout            = "10m"
  ssh_handshake_attempts = 100
  shutdown_command       = var.ssh_username == "root" ? "poweroff" : "sudo poweroff"
}

locals {
  collection = abspath("${path.root}/../..")
}

build {
  sources = ["source.qemu.image"]

  provisioner "ansible" {
    playbook_file   = "${local.collection}/playbooks/bake.yml"
    user            = var.ssh_username
    use_proxy       = false
    extra_arguments = ["-e", jsonencode(merge({ clocksource_name = var.clocksource }, var.watch ? { timer_watch_state = "present" } : {}))]
    ansible_env_vars = [
      # The first path serves a clone, the second an installed collection.
      "ANSIBLE_COLLECTIONS_PATH=${local.collection}/.collections:${local.collection}/../../..",
      # The builder is new, so its host key cannot be known.
      "ANSIBLE_HOST_KEY_CHECKING=false",
      "ANSIBLE_SSH_ARGS=-o UserKnownHostsFile=/dev/null",
      # These keep Ansible's own traces out of the image.
      "ANSIBLE_PIPELINING=true",
      "ANSIBLE_NO_TARGET_SYSLOG=true",
      "ANSIBLE_PYTHON_INTERPRETER=auto_silent",
      "ANSIBLE_TIMEOUT=60",
    ]
  }

  # The launch playbook takes this file as its image.
  post-processor "manifest" {
    output = "${var.output_directory}/manifest.json"
  }
}

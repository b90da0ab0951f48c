# Bakes the clocksource into a copy of an AMI. See docs/images.md.
# Needs Packer 1.7 or later, and the amazon plugin that ../plugins.pkr.hcl names.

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

variable "region" {
  type = string
}

variable "source_ami" {
  type = string
}

variable "ami_name" {
  type = string
}

variable "instance_type" {
  type        = string
  default     = "t3.small"
  description = "Any type of the AMI's architecture. Its hardware has no bearing on what is baked."
}

variable "ssh_username" {
  type    = string
  default = "ec2-user"
}

variable "subnet_id" {
  type        = string
  default     = ""
  description = "If empty, a subnet of the default VPC."
}

variable "ssh_source_cidrs" {
  type        = list(string)
  default     = []
  description = "Who may reach the builder's SSH port. If empty, this machine's public address, which Packer asks of AWS."
}

variable "use_instance_role" {
  type        = bool
  default     = false
  description = "Lets Packer, when it runs on EC2, take its credentials from the metadata address."
}

source "amazon-ebs" "image" {
  region        = var.region
  source_ami    = var.source_ami
  ami_name      = var.ami_name
  instance_type = var.instance_type
  subnet_id     = var.subnet_id

  skip_metadata_api_check = !var.use_instance_role

  # With neither of these, the plugin opens SSH to every address.
  temporary_security_group_source_cidrs     = var.ssh_source_cidrs
  temporary_security_group_source_public_ip = length(var.ssh_source_cidrs) == 0

  ssh_username              = var.ssh_username
  ssh_clear_authorized_keys = true

  tags = {
    "fleetclock:clocksource" = var.clocksource
    "fleetclock:source-ami"  = var.source_ami
  }
}

locals {
  collection = abspath("${path.root}/../..")
}

build {
  sources = ["source.amazon-ebs.image"]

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
    output = "packer-manifest.json"
  }
}

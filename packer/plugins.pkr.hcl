# For Packer 1.7 and later: packer init packer/plugins.pkr.hcl
# This block has a file of its own because Packer 1.6, which has these plugins built in, rejects it.
packer {
  required_plugins {
    amazon = {
      # Before 1.8, amazon-ebs ignores skip_metadata_api_check.
      source  = "github.com/hashicorp/amazon"
      version = "~> 1.8"
    }
    ansible = {
      source  = "github.com/hashicorp/ansible"
      version = "~> 1"
    }
    qemu = {
      source  = "github.com/hashicorp/qemu"
      version = "~> 1"
    }
  }
}

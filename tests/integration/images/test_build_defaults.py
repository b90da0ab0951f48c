"""Defaults of Packer that must not reach a user."""

import re

from tests.support.playbooks import ROOT


def block(path, opening):
    """The settings of an HCL block, read as text: a full validation of amazon-ebs may contact AWS."""
    body = re.search(rf"^( *){re.escape(opening)} {{\n(.*?)^\1}}", (ROOT / "packer" / path).read_text(), re.M | re.S)
    return dict(re.findall(r"^ *(\w+) += (.*)", body[2], re.M))


def test_ssh_to_the_builder_is_never_open_to_all_by_default():
    source = block("amazon-ebs/image.pkr.hcl", 'source "amazon-ebs" "image"')
    # The plugin opens it to all when neither is set, and fails when both are.
    assert source["temporary_security_group_source_cidrs"] == "var.ssh_source_cidrs"
    assert source["temporary_security_group_source_public_ip"] == "length(var.ssh_source_cidrs) == 0"
    assert block("amazon-ebs/image.pkr.hcl", 'variable "ssh_source_cidrs"')["default"] == "[]"


def test_packer_asks_no_metadata_address_unless_told_to():
    source = block("amazon-ebs/image.pkr.hcl", 'source "amazon-ebs" "image"')
    assert source["skip_metadata_api_check"] == "!var.use_instance_role"
    assert block("amazon-ebs/image.pkr.hcl", 'variable "use_instance_role"')["default"] == "false"
    # Earlier releases of the plugin take that setting and ignore it.
    assert block("plugins.pkr.hcl", "amazon =")["version"] == '"~> 1.8"'

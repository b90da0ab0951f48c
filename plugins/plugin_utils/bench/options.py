"""What the operator asks of a benchmark."""

from __future__ import annotations

from typing import TypedDict


class BenchOptions(TypedDict):
    """The variables of the timer_bench role that a host is sent, without their prefix."""

    profile: str
    languages: list[str]
    max_workers: int
    jvms: list[str]
    jvm_flags: list[str]
    work_dir: str
    build: str
    install_tools: bool
    timeout: int
    lock_seconds: int

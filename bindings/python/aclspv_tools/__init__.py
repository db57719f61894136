"""Holds the commands and the OpenCL platform in the wheel. It is apart from `aclspv`, which is slow to import."""

import os
import signal
import sys
from typing import NoReturn


def _become(name: str) -> NoReturn:
    # Python ignores this signal, and the programs that `aclspv exec` starts would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), name), [name, *sys.argv[1:]])


def aclspv() -> NoReturn:
    _become("aclspv")


def aclspv_opt() -> NoReturn:
    _become("aclspv-opt")

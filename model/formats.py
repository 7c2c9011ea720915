"""The version of pursuit, and that of its stored files. Every later release must open each earlier one."""

VERSION = "0.3.0"
FORMAT_VERSION = 1

"""The version of our stored files. Every later release must open each earlier one."""

FORMAT_VERSION = 1

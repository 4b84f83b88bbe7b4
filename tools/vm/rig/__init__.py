# SPDX-License-Identifier: GPL-2.0
"""Builds, caches and runs the guests in which the driver meets the model."""

"""This module starts headless Chromium, kept from asking anything of the network by itself."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.gitea import tool

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
QUIET += ["--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"), args=QUIET)

#!/usr/bin/env python3
"""Draws docs/screen.svg from the real demo. Needs tmux: docs/screenshot.py target/release/replydesk"""

import html
import re
import subprocess
import sys
import time
import unicodedata
from pathlib import Path

COLUMNS, ROWS, WIDTH, HEIGHT = 132, 42, 8.4, 18
BACKGROUND, FOREGROUND = "#1b1e24", "#d8dee9"
COLOURS = ["#3b4252", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#abb2bf"]


def capture(program):
    def tmux(*words):
        command = ["tmux", "-u", "-L", "replydesk-screenshot", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), program, "--operator", "Sam", "demo")
    try:
        for _ in range(120):
            time.sleep(1)
            if all(sign in tmux("capture-pane", "-p") for sign in ("★", "↗", "◆", "Topic:")):
                time.sleep(2)
                return tmux("capture-pane", "-p", "-e")
        sys.exit("the demo's first screen did not appear")
    finally:
        tmux("kill-server")


def restyle(style, codes):
    codes = [int(code or 0) for code in re.split("[;:]", codes)]
    while codes:
        code = codes.pop(0)
        if code == 0:
            style.clear()
        elif code in (1, 2, 7):
            style[code] = True
        elif code in (22, 27, 39):
            for key in {22: (1, 2), 27: (7,), 39: ("colour",)}[code]:
                style.pop(key, None)
        elif code == 38:
            style["colour"], codes = COLOURS[codes[1] % 8], codes[2:]
        elif code // 10 in (3, 9):
            style["colour"] = COLOURS[code % 10]


def shapes(screen):
    style = {}
    for row, line in enumerate(screen.splitlines()):
        column = 1
        for codes, text in re.findall(r"\x1b\[([\d;:]*)m|([^\x1b]+)", line):
            if not text:
                restyle(style, codes)
                continue
            start, places, top = column, [], (row + 0.5) * HEIGHT
            for letter in text:
                places.append(f"{column * WIDTH:.0f}")
                column += 2 if unicodedata.east_asian_width(letter) == "W" else 1
            colour = style.get("colour", FOREGROUND)
            if style.get(7):
                size = f'width="{(column - start) * WIDTH:.0f}" height="{HEIGHT}"'
                yield f'<rect x="{places[0]}" y="{top:.0f}" {size} fill="{colour}"/>'
                colour = BACKGROUND
            looks = ' font-weight="bold"' * (1 in style) + ' opacity=".6"' * (2 in style)
            for word in re.finditer(r"\S+", text):
                where = f'x="{places[word.start()]}" y="{top + 14:.0f}"'
                yield f'<text {where} fill="{colour}"{looks}>{html.escape(word[0])}</text>'


body = "\n".join(shapes(capture(sys.argv[1])))
Path(__file__).with_name("screen.svg").write_text(
    f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {(COLUMNS + 2) * WIDTH:.0f} {(ROWS + 1) * HEIGHT}" '
    f'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14">\n'
    f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>\n{body}\n</svg>\n',
    encoding="utf-8",
)

"""Lists the links in a tree's Markdown pages that lead to no file, or to no heading."""

import re
import sys
from pathlib import Path


def without_fences(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", without_fences(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def main(tree: Path) -> None:
    for page in sorted(page for folder in (".", "bench", "docs", "tests") for page in (tree / folder).glob("*.md")):
        for link in re.findall(r"\]\(([^():]*)\)", re.sub(r"`[^`]*`", "", without_fences(page))):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                print(f"{page.relative_to(tree)}: {link} is broken")


main(Path(sys.argv[1]))

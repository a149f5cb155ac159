"""Reading and working the panes of the page."""


def cells(page, rows, parts):
    return page.locator(rows).evaluate_all(
        "(rows, parts) => rows.map((row) => [...row.querySelectorAll(parts)].map((part) =>"
        " part.textContent))",
        parts,
    )


def table(page):
    rows = cells(page, "#function-rows tr", ".share, .name")
    return {name: (own, total) for own, total, name in rows}


def values(page, key):
    return dict(cells(page, f"#labels [aria-label='{key}'] .value", "span"))


def pick(page, key, value, **options):
    page.locator(f"#labels [aria-label='{key}']").get_by_text(value, exact=True).click(**options)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)

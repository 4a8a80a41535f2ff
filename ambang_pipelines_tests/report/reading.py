"""Reading a page as its user does."""

PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}


def rows(page, table):
    """The visible rows of a table, each as its cells by their heads."""
    return page.locator(table).evaluate(
        """table => [...table.tBodies[0].rows].filter(row => !row.hidden).map(row =>
            Object.fromEntries([...row.cells].map((cell, i) =>
                [table.tHead.rows[0].cells[i].textContent, cell.textContent.trim()])))"""
    )


def number(text):
    return float(text.replace("−", "-").replace(",", "").rstrip("%"))


def choose(page, source=None, horizon=None):
    if source is not None:
        page.select_option("#choices select", source)
    if horizon is not None:
        page.locator(f"#choices [value='{horizon}']").evaluate("input => input.click()")

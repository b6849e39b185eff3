"""What a reader would see of a page."""

PHONE = 360


def overhang(page):
    """By how many pixels the page itself scrolls sideways."""
    return page.evaluate(
        "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    )


def is_on_screen(element):
    return element.evaluate(
        "e => { const b = e.getBoundingClientRect(); return b.top >= 0 && b.bottom <= innerHeight }"
    )

from playwright.sync_api import expect


def press(page, *keys):
    """Like a person, wait to see the answer to one key before pressing the next."""
    for key in keys:
        page.wait_for_function("() => !document.querySelector('[aria-busy=true], .htmx-settling')")
        page.keyboard.press(key)


def says(page, text):
    expect(page.locator("#toasts")).to_contain_text(text)

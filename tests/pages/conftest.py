import pytest

from tests.browsing import CHROMIUM, StagePage, chromium, running_app


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium or Chrome on PATH")
    # With no GPU, compositing through an emulated one doubles the time that a page takes to open.
    with chromium("--disable-gpu-compositing", "--disable-gpu-rasterization") as browser:
        yield browser


@pytest.fixture(scope="session")
def address():
    with running_app() as address:
        yield address


@pytest.fixture
def visit(browser, address):
    """Opens a path or a whole link as a new visitor, and checks afterwards that the page behaved."""
    visitors = []

    def open_page(where, **options):
        visitors.append(StagePage(browser, **options))
        return visitors[-1].open(address + where if where.startswith("/") else where)

    yield open_page
    for visitor in visitors:
        text = visitor.page.inner_text("body")
        visitor.context.close()
        assert not visitor.errors
        assert "Something went wrong" not in text and "Traceback" not in text
        assert all(url.startswith(("http://127.0.0.1", "blob:", "data:")) for url in visitor.requests)

import os

import pytest


@pytest.fixture(scope="session")
def _window(pytestconfig, request):
    if not pytestconfig.has_screen:
        assert not os.environ.get("CI"), "CI must have Xvfb and xdotool"
        pytest.skip("needs Xvfb and xdotool")
    pytestconfig.screen_used = True
    request.getfixturevalue("qapp")
    from driver import Driver

    driver = Driver()
    yield driver
    driver.close()


@pytest.fixture
def window(_window, qtbot):
    """One window serves all tests, as it serves a user's whole day. Errors in slots fail a test."""
    _window.state.project.forget()
    _window.jobs.cancel()
    _window.session.show_docks()
    return _window


@pytest.fixture
def explored(window, result_file):
    """The window with a finished run open."""
    window.open(result_file)
    return window

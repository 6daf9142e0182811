import multiprocessing
from contextlib import closing

import pytest
from support.commands import start_python
from support.visits import create_visit

from covidnet_gui.messages.translation import set_language
from covidnet_gui.rendering.dicom_export import render_result_content
from covidnet_gui.rendering.render_process import RenderProcess

EXIT_TIMEOUT_SECONDS = 60


@pytest.fixture
def render_process():
    with closing(RenderProcess()) as process:
        yield process
    set_language("en")


def test_content_equals_that_of_this_process_in_each_language(qapp, render_process):
    visit = create_visit(name="Ada")
    for language in ("en", "fr"):
        set_language(language)
        content, expected = render_process.render_content(visit), render_result_content(visit)
        assert content.pdf.startswith(b"%PDF")
        assert content.annotated_image.shape[1] == expected.annotated_image.shape[1]
        # The line height, and so the film's bounds, depends on the application's font.
        rendered_fields = dict.fromkeys(("pdf", "annotated_image", "film_bounds"))
        assert vars(content) | rendered_fields == vars(expected) | rendered_fields


def test_killed_process_is_replaced(render_process):
    other_children = set(multiprocessing.active_children())
    visit = create_visit()
    expected = render_process.render_content(visit).revision
    (child,) = set(multiprocessing.active_children()) - other_children
    child.kill()
    assert render_process.render_content(visit).revision == expected


def test_process_exits_when_its_parent_is_killed():
    code = """
import multiprocessing, os
from covidnet_gui.domain.visit import Visit
from covidnet_gui.rendering.render_process import RenderProcess
process = RenderProcess()
try:
    process.render_content(Visit())
except ValueError:  # the visit has no film
    print(multiprocessing.active_children()[0].pid, flush=True)
os._exit(0)
"""
    # The child inherits the pipe, so its end is read only once the child has exited.
    output, _errors = start_python(code).communicate(timeout=EXIT_TIMEOUT_SECONDS)
    assert int(output) > 0

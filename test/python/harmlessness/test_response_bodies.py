"""A WSGI server sees in a tagged body all that it would have seen in the body itself."""

import io
import wsgiref.handlers
import wsgiref.util

import pytest

import inprof
import inprof.wsgi

pytestmark = pytest.mark.once


def serve(body):
    return inprof.wsgi.Middleware(lambda *_: body)({"REQUEST_METHOD": "GET"}, None)


def method():
    return inprof.current_tags().get("method", "none").encode()


class Parts:
    kind = "parts"

    def __iter__(self):
        yield from (method(), b"second", b"third")


class SizedParts(Parts):
    def __len__(self):
        return 3


class ClosedList(list):
    def close(self):
        self.append(method())


def test_a_second_pass_takes_nothing_from_the_first():
    body, sent = serve(SizedParts()), []
    for part in body:
        length = sum(map(len, body))  # gevent does this before it sends the first part.
        sent.append(part)
    assert (sent, length) == ([b"GET", b"second", b"third"], 14)


@pytest.mark.parametrize("body", [Parts(), SizedParts(), ClosedList(), iter([]), io.BytesIO()])
def test_it_has_the_class_and_the_abilities_of_its_body(body):
    def seen_in(subject):
        names = "__len__", "__getitem__", "__next__", "kind", "fileno", "read"
        return isinstance(subject, type(body)), bool(subject), [hasattr(subject, n) for n in names]

    assert seen_in(serve(body)) == seen_in(body)


def test_a_list_with_a_close_is_indexed_and_closed_under_the_tags():
    served = serve(body := ClosedList([b"first"]))
    served.close()
    assert (served[0], len(served), body) == (b"first", 2, [b"first", b"GET"])


def test_a_list_of_another_class_is_not_wrapped():
    assert serve(body := type("Plain", (list,), {})()) is body


def test_the_standard_server_takes_the_length_from_a_single_part():
    def app(_environ, start_response):
        start_response("200 OK", [])
        return ClosedList([b"hello"])

    wsgiref.util.setup_testing_defaults(environ := {})
    handler = wsgiref.handlers.SimpleHandler(None, sent := io.BytesIO(), io.StringIO(), environ)
    handler.run(inprof.wsgi.Middleware(app))
    assert sent.getvalue().endswith(b"Content-Length: 5\r\n\r\nhello")

"""Starting and stopping in an exit hook."""


def test_an_exit_hook_can_stop_and_read_the_profile(python, tmp_path):
    result = python("""
        import atexit, inprof
        atexit.register(lambda: print(type(inprof.stop()).__name__))
        inprof.start()
    """)
    assert (result.stdout, result.stderr) == ("Profile\n", "")
    assert not list(tmp_path.glob("*.inprof"))


def test_it_is_too_late_to_start_once_the_interpreter_exits(python):
    result = python("""
        import atexit
        atexit.register(lambda: inprof.start())
        import inprof
    """)
    assert "the interpreter is exiting" in result.stderr

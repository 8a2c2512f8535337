"""A session among threads, signals and forks. Each case has a process to itself."""

import os

import pytest

PREAMBLE = """
    import os, signal, subprocess, sys, threading, time
    from concurrent.futures import ThreadPoolExecutor
    import numpy as np, onnx, netparity

    def chain(layers, width):
        nodes = " ".join(f"m{i} = MatMul(x{i}, w) x{i + 1} = Tanh(m{i})" for i in range(layers))
        model = onnx.parser.parse_model(
            f'<ir_version: 10, opset_import: ["": 21]> '
            f'net (float[n,{width}] x0) => (float[n,{width}] x{layers}) {{ {nodes} }}')
        weights = np.random.default_rng(0).standard_normal((width, width), np.float32) / width**0.5
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
        return model

    def rows(count, width):
        return {"x0": np.random.default_rng(count).standard_normal((count, width), np.float32)}

    def workers():
        search = "grep -lx netparity /proc/$PPID/task/*/comm"
        names = subprocess.run(search, shell=True, capture_output=True, text=True)
        return [os.path.dirname(name) for name in names.stdout.split()]

    def keep_busy(session, inputs):
        def serve():
            while True:
                session.run(None, inputs)
        for _ in range(3):
            threading.Thread(target=serve, daemon=True).start()
"""


def test_four_threads_over_many_shapes_give_the_bits_of_one_and_leak_nothing(script):
    growth = script(
        PREAMBLE,
        """
        import ctypes
        class Heap(ctypes.Structure):
            _fields_ = [(f"field{i}", ctypes.c_int) for i in range(10)]
        mallinfo = ctypes.CDLL(None).mallinfo
        mallinfo.restype = Heap

        model = chain(2, 48)
        inputs = [rows(n, 48) for n in range(1, 501)]
        alone = netparity.Session(model, threads=1)
        expected = [alone.run(None, x)[0].tobytes() for x in inputs]
        session = netparity.Session(model)

        def serve(seed):
            for i in np.random.default_rng(seed).integers(0, 500, 2500):
                assert session.run(None, inputs[i])[0].tobytes() == expected[i], (seed, i)

        def in_use(first_seed):
            list(pool.map(serve, range(first_seed, first_seed + 4)))
            return mallinfo().field7 + mallinfo().field4

        with ThreadPoolExecutor(4) as pool:
            before = in_use(0)
            print(in_use(4) - before)
        """,
    )
    # Over 10,000 calls, of which most compile. Which plans are held differs by chance.
    assert int(growth) < 150_000


def test_callers_share_the_workers_and_those_sleep_when_idle(script):
    script(
        PREAMBLE,
        """
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        session, inputs = netparity.Session(chain(2, 256), threads=2), rows(256, 256)
        session.run(None, inputs)
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda _: session.run(None, inputs), range(200)))
        assert len(workers()) == 1, workers()

        def activity():
            status = open(workers()[0] + "/status")
            return [line for line in status if "ctxt" in line or "State" in line]
        while "sleeping" not in activity()[0]:
            time.sleep(0.01)
        before = activity()
        time.sleep(0.3)
        assert activity() == before
        """,
    )


def test_by_default_it_takes_only_the_processors_that_it_may_use(script):
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    code = """
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        session = netparity.Session(chain(2, 256))
        session.run(None, rows(256, 256))
        print(session.threads, len(workers()))
        """
    assert script(PREAMBLE, code, env=environment) == "1 0"


def test_other_threads_go_on_and_ctrl_c_ends_a_run_between_two_steps(script):
    script(
        PREAMBLE,
        """
        # Hours of work, were it not interrupted.
        endless, inputs = netparity.Session(chain(20_000, 2048)), rows(2048, 2048)
        brief, few = netparity.Session(chain(2, 64)), rows(64, 64)
        expected = brief.run(None, few)[0]

        def interrupt():
            while not workers() or int(open(workers()[0] + "/stat").read().split()[13]) < 50:
                time.sleep(0.01)
            assert np.array_equal(brief.run(None, few)[0], expected)
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            endless.run(None, inputs)
            sys.exit("it was not interrupted")
        except KeyboardInterrupt:
            assert np.array_equal(brief.run(None, few)[0], expected)
        """,
    )


def test_a_child_uses_the_session_even_if_others_were_running_it(script):
    script(
        PREAMBLE,
        """
        session, inputs = netparity.Session(chain(4, 256), most_plans=1), rows(200, 256)
        expected = session.run(None, inputs)[0]
        keep_busy(session, rows(100, 256))
        keep_busy(session, rows(101, 256))
        for _ in range(20):
            child = os.fork()
            is_right = np.array_equal(session.run(None, inputs)[0], expected)
            if child == 0:
                os._exit(0 if is_right else 1)
            assert is_right and os.waitpid(child, 0)[1] == 0
        """,
    )


@pytest.mark.parametrize("attempt", range(3))
def test_the_process_ends_cleanly_under_threads_that_still_run(script, attempt):
    code = """
        keep_busy(netparity.Session(chain(4, 256)), rows(200, 256))
        time.sleep(0.1)
        print("done")
        """
    assert script(PREAMBLE, code) == "done"

"""A suite for the pytest plugin. Exactly the tests named test_leaks... must get its error."""

import ctypes
import unittest

import pytest

import cudaledger

cuda = ctypes.CDLL("libcuda.so.1")


class Buffer:
    def __init__(self, size=100):
        self.pointer = ctypes.c_uint64()
        assert cuda.cuMemAlloc_v2(ctypes.byref(self.pointer), ctypes.c_size_t(size)) == 0

    def __del__(self):
        cuda.cuMemFree_v2(self.pointer)


@pytest.fixture(scope="session", autouse=True)
def _context():
    context = ctypes.c_void_p()
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)


@pytest.fixture(scope="module")
def shared():
    return Buffer()


@pytest.fixture
def own():
    return Buffer()


@pytest.fixture
def careless():
    hoard.append(Buffer())


hoard = []


def test_first(own, shared):
    Buffer()


def test_leaks_a_buffer():
    hoard.append(Buffer(777))
    assert cudaledger.name(hoard[-1].pointer.value, "hoarded") == cudaledger.active()


def test_leaks_in_its_fixture(careless, shared):
    assert hoard


@pytest.mark.parametrize("number", [1], scope="module")
def test_leaks_before_a_wide_parameter(careless, number):
    assert number


def test_leaves_a_cycle():
    buffer = Buffer()
    buffer.itself = buffer


def test_keeps():
    with cudaledger.keeping("a cache"):
        hoard.append(Buffer())
    hoard.append(Buffer())
    assert cudaledger.keep(hoard[-1].pointer.value) == cudaledger.active()


@pytest.mark.cudaledger_skip
def test_is_excused():
    hoard.append(Buffer())


@pytest.mark.xfail
def test_fails_by_itself():
    assert not Buffer()


class TestClass:
    @classmethod
    def setup_class(cls):
        cls.shared = Buffer()

    def setup_method(self):
        self.buffer = Buffer()

    def test_uses_self(self):
        assert self.buffer


class TestCase(unittest.TestCase):
    def setUp(self):
        self.buffer = Buffer()

    def test_uses_its_case(self):
        assert self.buffer

    def test_uses_another_case(self):
        assert self.buffer

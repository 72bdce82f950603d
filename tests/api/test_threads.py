import pytest
from support.tables import customers
from threadpoolctl import threadpool_info, threadpool_limits

import tablebayes as tb
from tablebayes.base.threads import one_blas_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def users_limit():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads to set")
        yield {2}


def test_a_fit_leaves_the_users_blas_threads_as_they_were(users_limit):
    tb.fit(customers(300), "y")
    assert blas_threads() == users_limit


def test_calls_that_overlap_restore_the_users_limit_whichever_ends_first(users_limit):
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    assert 1 in blas_threads()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert blas_threads() == users_limit

"""`compare: kattis` gives each test its own flags."""


def test_a_tests_flags_replace_those_of_the_request(engine):
    def case(printed, **fields):
        return {"stdin": printed, "expected_stdout": "Yes 1.0\n", **fields}

    result = engine.run(
        language="bash", code="cat", compare="kattis", checker_args=["float_tolerance", "0.01"],
        tests=[case("yes  1.001"), case("yes 1.1"), case("yes 1.001", checker_args=[]),
               case("yes 1.0", checker_args=["case_sensitive"]),
               case("Yes 1.0", checker_args=["space_change_sensitive"])])
    assert [test["verdict"] for test in result["tests"]] == ["ok"] + ["wrong_answer"] * 4
    assert [test["difference"]["column"] for test in result["tests"][1:]] == [5, 5, 1, 8]
    assert "score" not in result

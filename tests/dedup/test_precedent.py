from triage.dedup.precedent import Case, Verdict, claim_of, precedent_for, same_kind

INFORMATIVE = Verdict(False, "informative", "Mail records")


def spf(host: str) -> bytes:
    return claim_of(f"No SPF record on {host}", f"{host} has no SPF record, so anyone can spoof its email.")


def test_agreeing_rejections_on_other_hosts_are_offered():
    cases = [
        Case(at, spf(f"{name}.example.com"), INFORMATIVE) for at, name in enumerate(["a", "shop", "cdn"])
    ]
    injection = claim_of("SQL injection in search", "A quote in the sort parameter dumps the database.")

    assert precedent_for([spf("kiln.test")], cases).offer == INFORMATIVE
    assert precedent_for([injection], cases).offer is None
    assert precedent_for([injection], []).cases == []
    assert [each.id for each in same_kind([spf("a.test")], {1: injection, 2: spf("b.test")})] == [2]

SENTENCES = {
    "finding.asset_inferred": "took the asset to be {asset}, since the report mentions {pattern}",
    "alarm.raised": "called {called} about a likely critical",
    "alarm.acknowledged": "acknowledged the likely critical",
    "alarm.escalated": "told the leads that nobody had acknowledged the likely critical",
    "deadline.escalated": "told the leads that the {deadline} deadline had passed",
}

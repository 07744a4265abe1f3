"""How imported history reads in a timeline."""

SENTENCES = {"link.imported": "Linked as a duplicate, as on its platform"}

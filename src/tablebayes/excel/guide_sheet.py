"""The first sheet, which tells a reader who does not program how to use the others."""

from tablebayes.excel.cells import CLASSES, FEATURES, GUIDE, SCORE, VALUES, WIDE, Cell, Sheet, Style
from tablebayes.model.state import ModelState

SECTIONS = {
    "The sheets": {
        SCORE: "Type in one case, and see its prediction and the sum behind it.",
        CLASSES: "How probable each class is before any evidence.",
        FEATURES: "For each class, how probable each group of values is. With the classes, this is the whole model.",
        WIDE: "The same probabilities, with the classes side by side.",
        VALUES: "The group that each category belongs to.",
    },
    "What you can change": {
        "probability": "The classes must sum to 1, and so must a feature's groups within each class.",
        "weight": "How much a feature counts: 1 in full, 0 not at all. Change it on all its rows, or all a term's.",
        "adjustment": "Points added to a class. Adding 0.69 doubles its odds.",
        "low and high": "From above low up to high. To move a cut, change it on both sides, and in the labels.",
        "anything else": "It is locked. If it is changed all the same, the workbook is refused and the cell is named.",
    },
    "How it scores": {
        "a class's points": "ln(probability) + adjustment",
        "a group's points": "weight × ln(probability). A probability of 0 gets −10,000, which rules the class out.",
        "a pair's points": "weight × ln(probability / independent): only what two columns say beyond each alone.",
        "a segment's points": "The same for a rule, whose column independent holds what the other tables expected.",
        "(no evidence)": "The points for a value in no group. They take back the feature's part of the adjustment.",
        "the prediction": "Add the class's points and those of the case's groups. The largest sum wins.",
    },
    "When you are done": {
        "save": "Keep it an .xlsx file. Sheets that you add are yours, for notes and side calculations.",
        "predict": "tablebayes predict model.xlsx new-cases.csv",
    },
}


def guide_sheet(model: ModelState) -> Sheet:
    rows = [[Cell(f"A model of {model.target}" if model.target else "A naive Bayes model", Style.TITLE)]]
    for heading, entries in (SECTIONS | {"Columns not used": model.unused}).items():
        if entries:
            rows += [[], [Cell(heading, Style.HEADING), Cell(None, Style.HEADING)]]
            rows += [[Cell(term, Style.STRONG), Cell(text)] for term, text in entries.items()]
    return Sheet(GUIDE, rows, [24, 100])

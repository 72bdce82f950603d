"""Looking at what a source reads."""

from tablebayes.io.open import open_source, read


def cells(data, expected=(), **options):
    """Each column as it came."""
    source = open_source(read(data, **options), expected)
    batches = list(source.read(source.names))
    return {name: [cell for batch in batches for cell in batch.raw(name)] for name in source.names}


def values(data, expected=(), kinds=None, **options):
    """Each column as a fit sees it or, given kinds, as scoring does. And the notes, as one text."""
    source = open_source(read(data, **options), expected)
    labels = [name for name in expected if source.has(name)]
    source = source.with_schema(kinds or dict.fromkeys(source.names), labels, is_training=not kinds)
    kinds = kinds or source.kinds(source.names)

    def rows(batch):
        coded = [batch.coded(name, kind) for name, kind in kinds.items()]
        return list(zip(*([found[code] for code in codes] for codes, found in coded), strict=True))

    columns = zip(*source.total(rows, list(kinds), None), strict=True)
    return dict(zip(kinds, map(list, columns), strict=True)), "\n".join(source.notes)

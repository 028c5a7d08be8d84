"""Sites to crawl."""

from support.web import page


def tree(count):
    """Each page has a title of its own and three children."""

    def children(number):
        return (f"/{child}" for child in range(3 * number + 1, min(count, 3 * number + 4)))

    return {f"/{number or ''}": page(*children(number), title=f"Page {number}") for number in range(count)}

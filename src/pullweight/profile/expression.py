"""Parse a profile's SQL expressions into trees.

The grammar has only row-wise operations, so there is no way to write a query, a file name or a window.
"""

import re
from typing import Literal, NamedTuple, NoReturn

from pullweight.core.errors import ProfileError
from pullweight.core.limits import MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_TOKENS

Kind = Literal["number", "text", "date", "outcome", "condition", "raw", "origin", "id", "verbatim", "fault"]


class Formula(NamedTuple):
    """A column's name or an expression, and what kind of value it must give."""

    text: str
    kind: Kind


class Node(NamedTuple):
    """`op` is `column`, `number`, `text`, `null`, `call`, `case` or an operator."""

    op: str
    value: str = ""
    args: tuple["Node", ...] = ()


_TOKEN = re.compile(
    r"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?!\w))
    | (?P<word>\w+)
    | "(?P<column>(?:[^"]|"")+)"
    | '(?P<text>(?:[^']|'')*)'
    | (?P<symbol><=|>=|<>|!=|==|\|\||-(?!-)|[+*/%(),=<>])
    | (?P<unknown>\S)
    )""",
    re.VERBOSE,
)
_KEYWORDS = {"and", "between", "case", "else", "end", "in", "is", "not", "or", "select", "then", "when"}
_CONSTANTS = {"null": Node("null"), "true": Node("number", "1"), "false": Node("number", "0")}
_SYNONYMS = {"<>": "!=", "==": "="}
_NOT, _COMPARISON, _SIGN = 3, 4, 8
_PRECEDENCE = {"or": 1, "and": 2, "||": 5, "+": 6, "-": 6, "*": 7, "/": 7, "%": 7} | dict.fromkeys(
    ("=", "!=", "<", "<=", ">", ">=", "is", "in", "between", "not"), _COMPARISON
)


def parse(text: str) -> Node:
    """The tree of an expression, or a `ProfileError` that says what is wrong with it."""
    parser = _Parser(text)
    tree = parser.expression()
    parser.expect("the end")
    return tree


def _tokens(text: str) -> list[Node]:
    tokens = []
    for match in _TOKEN.finditer(text.strip()):
        group = str(match.lastgroup)
        value = match[group]
        if group == "word" and value.lower() in _CONSTANTS:
            tokens.append(_CONSTANTS[value.lower()])
        elif group == "symbol" or (group == "word" and value.lower() in _KEYWORDS):
            tokens.append(Node(_SYNONYMS.get(value, value.lower()), value))
        elif group in ("column", "text"):
            quote = '"' if group == "column" else "'"
            tokens.append(Node(group, value.replace(quote * 2, quote)))
        else:
            tokens.append(Node(group, value))
        if len(tokens) > MAX_EXPRESSION_TOKENS:
            raise ProfileError(f"it is over the limit of {MAX_EXPRESSION_TOKENS} words and symbols")
    return [*tokens, Node("the end")]


class _Parser:
    def __init__(self, text: str) -> None:
        self.unread = _tokens(text)[::-1]
        self.depth = 0

    def accept(self, op: str) -> bool:
        found = self.unread[-1].op == op
        if found:
            self.unread.pop()
        return found

    def expect(self, op: str) -> None:
        if not self.accept(op):
            self.refuse(op if op == "the end" else repr(op.upper()))

    def refuse(self, wanted: str) -> NoReturn:
        token = self.unread[-1]
        raise ProfileError(f"expected {wanted}, found {repr(token.value) if token.value else token.op}")

    def expression(self, above: int = 0) -> Node:
        self.depth += 1
        if self.depth > MAX_EXPRESSION_DEPTH:
            raise ProfileError(f"it is nested more than {MAX_EXPRESSION_DEPTH} deep")
        left = self.operand()
        while _PRECEDENCE.get(self.unread[-1].op, 0) > above:
            left = self.operation(left)
        self.depth -= 1
        return left

    def operation(self, left: Node) -> Node:
        op = self.unread.pop().op
        if op == "not":
            if self.unread[-1].op not in ("in", "between"):
                self.refuse("IN or BETWEEN")
            return Node("not", args=(self.operation(left),))
        if op == "is":
            negated = self.accept("not")
            self.expect("null")
            test = Node("is null", args=(left,))
            return Node("not", args=(test,)) if negated else test
        if op == "in":
            self.expect("(")
            return Node("in", args=(left, *self.arguments()))
        if op == "between":
            low = self.expression(_COMPARISON)
            self.expect("and")
            return Node("between", args=(left, low, self.expression(_COMPARISON)))
        return Node(op, args=(left, self.expression(_PRECEDENCE[op])))

    def operand(self) -> Node:
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept("not"):
            return Node("not", args=(self.expression(_NOT),))
        if self.accept("case"):
            return self.case()
        if self.unread[-1].op in ("+", "-"):
            return Node(self.unread.pop().op, args=(Node("number", "0"), self.expression(_SIGN)))
        if self.unread[-1].op not in ("word", "column", "number", "text", "null"):
            self.refuse("a column, a number or a function")
        token = self.unread.pop()
        if token.op != "word":
            return token
        if self.accept("("):
            return Node("call", token.value.lower(), self.arguments())
        return Node("column", token.value)

    def arguments(self) -> tuple[Node, ...]:
        arguments = [self.expression()]
        while self.accept(","):
            arguments.append(self.expression())
        self.expect(")")
        return tuple(arguments)

    def case(self) -> Node:
        """The arguments are each condition followed by its result, and last the result of ELSE."""
        subject = None if self.unread[-1].op == "when" else self.expression()
        self.expect("when")
        branches = []
        while True:
            test = self.expression()
            self.expect("then")
            branches += [test if subject is None else Node("=", args=(subject, test)), self.expression()]
            if not self.accept("when"):
                break
        otherwise = self.expression() if self.accept("else") else Node("null")
        self.expect("end")
        return Node("case", args=(*branches, otherwise))

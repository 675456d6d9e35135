"""Tree search, in the request language of Grew-match."""

from rbmfeat.parser.search.matches import Match, Matches
from rbmfeat.parser.search.request import Request
from rbmfeat.parser.search.searching import Search, search
from rbmfeat.parser.search.syntax import parse_request, read_request

__all__ = ["Match", "Matches", "Request", "Search", "parse_request", "read_request", "search"]

MIN_TOKENS = 1024
LOOKBACK_BLOCKS = 20


class PromptCache:
    """Anthropic keeps and finds prefixes only at breakpoints; the others keep every prefix."""

    def __init__(self):
        self._known = set()

    def serve(self, request):
        kept = sought = request.prefixes
        if request.wire == "anthropic":
            kept = [request.prefixes[at] for at in request.breakpoints]
            sought = [
                prefix
                for at in request.breakpoints
                for prefix in request.prefixes[max(0, at - LOOKBACK_BLOCKS) : at + 1]
            ]
        kept = [(digest, tokens) for digest, tokens in kept if tokens >= MIN_TOKENS]
        request.cached_tokens = max((tokens for digest, tokens in sought if digest in self._known), default=0)
        if request.wire == "anthropic" and kept:
            request.cache_write_tokens = kept[-1][1] - request.cached_tokens
        self._known.update(digest for digest, _ in kept)

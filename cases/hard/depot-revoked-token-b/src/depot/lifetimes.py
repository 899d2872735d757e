HOUR = 3600
LONGEST = 30 * 24 * HOUR


def expiry(request, parent=None):
    wanted = request.now + request.number("seconds", HOUR, low=1, high=LONGEST)
    return min(wanted, parent.expires) if parent else wanted


def renewed(request, token):
    parent = request.services.tokens.get(token.parent)
    return max(token.expires, expiry(request, parent))


def lapsed(token, now):
    return token.revoked or token.expires <= now

"""A client that repeats a request with its Idempotency-Key gets the first answer again."""

KEPT = 5000


def once(request, proceed):
    token = request.headers.get("idempotency-key")
    if not token or request.method == "GET":
        return proceed(request)
    answers = request.services.answers
    key = (request.user, request.method, request.path, token)
    if key not in answers:
        if len(answers) >= KEPT:
            del answers[next(iter(answers))]
        answers[key] = proceed(request)
    return answers[key]

def on_saved(request, document):
    words = len(document["body"].split())
    request.services.db.run("UPDATE documents SET words = ? WHERE id = ?", words, document["id"])

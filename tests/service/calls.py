def refused(reply, status, *named):
    """Check that `reply` is a problem document that names each of `named`."""
    assert reply.status_code == status, reply.text
    assert reply.headers["Content-Type"] == "application/problem+json"
    problem = reply.json()
    assert problem["status"] == status
    assert problem["title"]
    for text in named:
        assert text in problem["detail"], problem["detail"]
    return problem


def get(api, path, **params):
    reply = api.client.get(path, params=params)
    assert reply.status_code == 200, reply.text
    return reply.json()


def every_item(api, path, limit=1000, **params):
    page = get(api, path, limit=limit, **params)
    items = page["items"]
    while page["next_cursor"]:
        page = get(api, path, limit=limit, cursor=page["next_cursor"], **params)
        items += page["items"]
    return items


def predict(api, path, records, **options):
    reply = api.client.post(f"{path}/predict", json={"records": records, **options})
    assert reply.status_code == 200, reply.text
    return reply.json()


def publish(api, name, **body):
    reply = api.client.put(f"/models/{name}", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()

OPTIMISM = 1.0


def best(means):
    return means.argmax()

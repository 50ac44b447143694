def frames_to_send(events, most):
    sent, made, unconfirmed, waiting = [], 0, 0, None
    for event in events:
        if event == "frame":
            waiting = made  # An older frame that was waiting is dropped here.
            made += 1
        else:
            unconfirmed -= 1
        # A new frame and a confirmation can each make sending possible.
        if waiting is not None and unconfirmed < most:
            sent.append(waiting)
            unconfirmed += 1
            waiting = None
    return sent

from itertools import groupby

import numpy as np

from app.services.connectors.advice import FIRST_TRAINING_PHOTOS, Act, advice_for
from core.landmarks import Marking, Origin
from database import Method, NewPhoto

PIXELS = np.array([[[1.0, 2.0], [7.0, 2.0]]])

PASSED = {"photos": [{"name": "0.png", "errors": [0.3], "false": 0}]}


def test_following_the_advice_labels_photos_with_no_pose_by_training_on_a_few(workspace, service):
    connectors, shown, acts = workspace.connectors, None, []
    connector = connectors.create("Socket")
    assert [advice_for(one, None, None).act for one in (None, connector)] == [Act.ADD, Act.SWEEP]
    connectors.add_photos(connector.id, [NewPhoto(f"{n}.png", np.full((9, 9, 3), n, np.uint8)) for n in range(20)])
    while Act.SEE_MODEL not in acts and len(acts) < 100:
        connector, photos = connectors.album(connector.id)
        labelling = service.labelling(connector.id)
        advice = advice_for(connector, labelling, labelling.photos.get(shown))
        if advice.why_not:
            labelling.mark({shown: Marking.of(PIXELS)})
            continue
        acts.append(advice.act)
        if advice.act is Act.TRAIN:
            connectors.add_model(connector, Method.P2HNET, lambda stream: stream.write(b"network"), PASSED)
        elif advice.act is Act.LABEL_ALL:
            labelling.propose({stored.id: Marking.of(PIXELS, Origin.DETECTED, 0.1) for stored in photos})
        elif advice.act is Act.ACCEPT:
            labelling.accept([shown])
        shown = labelling.next_to_see(shown)

    assert [(act, len(list(times))) for act, times in groupby(acts)] == [
        (Act.NEXT_PHOTO, FIRST_TRAINING_PHOTOS),
        (Act.TRAIN, 1),
        (Act.LABEL_ALL, 1),
        (Act.ACCEPT, 20 - FIRST_TRAINING_PHOTOS),
        (Act.TRAIN, 1),
        (Act.SEE_MODEL, 1),
    ]

"""Why a part cannot be taught, edited or used."""

from core.errors import Cause


class PartCause(Cause):
    TOO_FEW_PHOTOS = 410, "There are too few usable photos, or they all look from one direction"
    MIXED_PHOTOS = 411, "New photos have another camera or board than the part's earlier ones"
    NO_CALIBRATION = 412, "Photos with no board have no camera calibration"
    PART_NOT_SEEN = 420, "No part could be told from its surroundings"
    PART_TOO_SMALL = 421, "The part covers too few pixels"
    PART_NOT_OPAQUE = 422, "The part is glass or a mirror"
    TWO_PARTS = 423, "The photos show different parts, or one that was moved"
    SIDES_NOT_JOINED = 424, "The photos of the turned part share too little with the first ones"
    WHICH_PART = 425, "The photos show several things, and no clicks say which is the part"
    CLICKS_UNUSABLE = 426, "A click is on the table, or the clicks are on different things"
    NO_SEGMENTER = 427, "The model that outlines a clicked part is missing or damaged"
    MESH_UNUSABLE = 430, "A CAD file is damaged, or holds no solid"
    MESH_UNIT = 431, "A mesh's unit is not given, or gives it an unlikely size"
    MESH_MISMATCH = 432, "A mesh does not fit the part in the photos"
    NOT_BUILT = 440, "The part has not been built"
    NOT_TRAINED = 441, "The part's detector has not been trained"
    MODEL_DAMAGED = 442, "The part's model or detector is missing, damaged or too new"
    CHANGED_MEANWHILE = 443, "The part was changed while it was being worked on"
    NO_SYMMETRY = 444, "The part has no symmetry to confirm"
    POINT_UNUSABLE = 450, "Clicked points do not give a place or a direction"
    GRASP_INSIDE = 451, "A grasp would drive the tool into the part"

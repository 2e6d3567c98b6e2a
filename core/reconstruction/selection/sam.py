"""SAM 2.1 tiny (Ravi et al., 2024) for single pictures, in NumPy: the Hiera encoder and the prompted mask decoder.

Feature maps are (height, width, channels). The layers are named as in the model's safetensors file.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import cv2
import numpy as np
from scipy.special import expit

from core.arrays import Array, Image
from core.reconstruction.selection.prompts import Candidates, Decoder, Prompt

SIDE_PX = 448  # trained at 1024; a crop round one part needs no more, and fills the attention windows exactly
MEAN_RGB, STD_RGB = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)
# For each of Hiera's blocks: the attention window's side (0 is global), and the heads.
WINDOWS = (8, 8, 4, 4, 14, 0, 14, 0, 14, 0, 14, 7)
HEADS = (1, 2, 2, 4, 4, 4, 4, 4, 4, 4, 8, 8)
STAGE_ENDS = (0, 2, 9, 11)
DECODER_HEADS = 8
BOX_CORNER_LABELS = (2, 3)
IOU_TOKEN, FIRST_MASK_TOKEN = 1, 2
STABILITY_LOGITS = 1.0  # a sure mask hardly changes when its threshold moves so far each way


class Sam:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights

    def __call__(self, image: Image) -> Decoder:
        """Encodes a BGR picture, which is slow. Each prompt is then quick."""
        shrinks = max(image.shape[:2]) > SIDE_PX
        square = cv2.resize(image, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
        return partial(self._decode, self._encode((square[..., ::-1] - MEAN_RGB) / STD_RGB), image.shape[1::-1])

    def _encode(self, pixels: Array) -> tuple[Array, Array, Array]:
        """Features at strides of 4, 8 and 16 pixels."""
        name, stages = "vision_encoder.backbone", list[Array]()
        patches = np.lib.stride_tricks.sliding_window_view(np.pad(pixels, [(3, 3), (3, 3), (0, 0)]), (7, 7), (0, 1))
        x = self._linear(f"{name}.patch_embed.projection", patches[::4, ::4].reshape(SIDE_PX // 4, SIDE_PX // 4, -1))
        whole, window = (self._weights[f"{name}.{each}"][0] for each in ("pos_embed", "pos_embed_window"))
        x += np.dstack([cv2.resize(plane, x.shape[:2], interpolation=cv2.INTER_CUBIC) for plane in whole])
        x += np.tile(window.transpose(1, 2, 0), (len(x) // window.shape[1],) * 2 + (1,))
        for number, (side, heads) in enumerate(zip(WINDOWS, HEADS, strict=True)):
            x = self._block(f"{name}.blocks.{number}", x, side or len(x), heads, pools=number - 1 in STAGE_ENDS)
            if number in STAGE_ENDS:
                stages.append(self._linear(f"vision_encoder.neck.convs.{3 - len(stages)}", x))
        coarse = stages[2] + stages[3].repeat(2, axis=0).repeat(2, axis=1)
        coarse += self._weights["no_memory_embedding"][0] + self._weights["prompt_encoder.no_mask_embed.weight"]
        return self._linear("mask_decoder.conv_s0", stages[0]), self._linear("mask_decoder.conv_s1", stages[1]), coarse

    def _block(self, name: str, x: Array, side: int, heads: int, pools: bool) -> Array:
        normed, across = self._norm(f"{name}.layer_norm1", x, 1e-6), len(x) // side
        windows = normed.reshape(across, side, across, side, -1).swapaxes(1, 2)
        queries, keys, values = np.split(self._linear(f"{name}.attn.qkv", windows), 3, axis=-1)
        if pools:
            x, queries = _max_pooled(self._linear(f"{name}.proj", normed)), _max_pooled(queries)
        tokens = (each.reshape(across * across, -1, x.shape[-1]) for each in (queries, keys, values))
        attended = _attention(*tokens, heads=heads).reshape(queries.shape).swapaxes(1, 2).reshape(x.shape)
        x = x + self._linear(f"{name}.attn.proj", attended)
        hidden = _gelu(self._linear(f"{name}.mlp.proj_in", self._norm(f"{name}.layer_norm2", x, 1e-6)))
        return x + self._linear(f"{name}.mlp.proj_out", hidden)

    def _decode(self, features: tuple[Array, Array, Array], size: tuple[int, int], prompt: Prompt) -> Candidates:
        fine, medium, coarse = features
        tokens, image = self._two_way(self._tokens(prompt, size), coarse)
        image = self._upscaled("mask_decoder.upscale_conv1", image) + medium
        image = _gelu(self._norm("mask_decoder.upscale_layer_norm", image, 1e-6))
        image = _gelu(self._upscaled("mask_decoder.upscale_conv2", image) + fine)
        heads = [
            self._mlp(f"mask_decoder.output_hypernetworks_mlps.{n}", tokens[FIRST_MASK_TOKEN + n]) for n in range(4)
        ]
        logits = np.array([image @ head for head in heads])
        core, reach = (np.count_nonzero(logits > sign * STABILITY_LOGITS, axis=(1, 2)) for sign in (1, -1))
        predicted_iou = expit(self._mlp("mask_decoder.iou_prediction_head", tokens[IOU_TOKEN]))
        masks = np.array([cv2.resize(each, size) > 0 for each in logits])
        return Candidates(masks, predicted_iou * core / np.maximum(reach, 1))

    def _tokens(self, prompt: Prompt, size: tuple[int, int]) -> Array:
        pixels, labels = prompt.pixels, prompt.on_part.astype(int)
        if prompt.box is not None:
            pixels, labels = np.vstack([prompt.box, pixels]), np.r_[BOX_CORNER_LABELS, labels]
        points = self._position((pixels + 0.5) / size) + self._weights["prompt_encoder.point_embed.weight"][labels]
        outputs = [
            self._weights[f"mask_decoder.{each}.weight"] for each in ("obj_score_token", "iou_token", "mask_tokens")
        ]
        return np.vstack([*outputs, points, self._weights["prompt_encoder.not_a_point_embed.weight"]])

    def _two_way(self, prompts: Array, features: Array) -> tuple[Array, Array]:
        """The tokens and the picture attend to each other."""
        centres = (np.arange(len(features)) + 0.5) / len(features)
        places = self._position(np.dstack(np.meshgrid(centres, centres)).reshape(-1, 2))
        tokens, image = prompts, features.reshape(len(places), -1)
        for number in range(2):
            name = f"mask_decoder.transformer.layers.{number}"
            placed = tokens + prompts if number else tokens
            attended = self._attend(f"{name}.self_attn", placed, placed, tokens)
            tokens = self._norm(f"{name}.layer_norm1", tokens + attended if number else attended)
            attended = self._attend(f"{name}.cross_attn_token_to_image", tokens + prompts, image + places, image)
            tokens = self._norm(f"{name}.layer_norm2", tokens + attended)
            tokens = self._norm(f"{name}.layer_norm3", tokens + self._mlp(f"{name}.mlp", tokens))
            attended = self._attend(f"{name}.cross_attn_image_to_token", image + places, tokens + prompts, tokens)
            image = self._norm(f"{name}.layer_norm4", image + attended)
        name = "mask_decoder.transformer"
        attended = self._attend(f"{name}.final_attn_token_to_image", tokens + prompts, image + places, image)
        return self._norm(f"{name}.layer_norm_final_attn", tokens + attended), image.reshape(features.shape)

    def _position(self, shares: Array) -> Array:
        """Fourier features of places (n, 2), given as shares of the picture's sides."""
        angles = 2 * np.pi * (2 * shares - 1) @ self._weights["shared_image_embedding.positional_embedding"]
        return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)

    def _attend(self, name: str, queries: Array, keys: Array, values: Array) -> Array:
        inputs = zip("qkv", (queries, keys, values), strict=True)
        projected = (self._linear(f"{name}.{kind}_proj", each)[None] for kind, each in inputs)
        return self._linear(f"{name}.o_proj", _attention(*projected, heads=DECODER_HEADS)[0])

    def _mlp(self, name: str, x: Array) -> Array:
        for layer in ("proj_in", "layers.0"):
            if f"{name}.{layer}.weight" in self._weights:
                x = np.maximum(self._linear(f"{name}.{layer}", x), 0)
        return self._linear(f"{name}.proj_out", x)

    def _upscaled(self, name: str, x: Array) -> Array:
        """A transposed convolution of size and stride 2."""
        blocks = np.tensordot(x, self._weights[f"{name}.weight"], 1).transpose(0, 3, 1, 4, 2)
        return blocks.reshape(2 * len(x), 2 * len(x), -1) + self._weights[f"{name}.bias"]

    def _linear(self, name: str, x: Array) -> Array:
        weight = self._weights[f"{name}.weight"]
        rows = x.reshape(-1, x.shape[-1]) @ weight.reshape(len(weight), -1).T
        rows += self._weights[f"{name}.bias"]
        return rows.reshape(*x.shape[:-1], -1)

    def _norm(self, name: str, x: Array, epsilon: float = 1e-5) -> Array:
        x = x - x.mean(axis=-1, keepdims=True)
        x /= np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + epsilon)
        return x * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _attention(*queries_keys_values: Array, heads: int) -> Array:
    """Each is (batch, tokens, channels)."""
    queries, keys, values = (each.reshape(*each.shape[:2], heads, -1).swapaxes(1, 2) for each in queries_keys_values)
    scores = (queries * queries.shape[-1] ** -0.5) @ keys.swapaxes(2, 3)
    scores -= scores.max(axis=-1, keepdims=True)
    np.exp(scores, out=scores)
    attended = scores @ values / scores.sum(axis=-1, keepdims=True)
    return attended.swapaxes(1, 2).reshape(queries_keys_values[0].shape)


def _max_pooled(x: Array) -> Array:
    """(..., h, w, channels), halved."""
    x = np.maximum(x[..., ::2, :, :], x[..., 1::2, :, :])
    return np.maximum(x[..., ::2, :], x[..., 1::2, :])


def _gelu(x: Array) -> Array:
    """In its tanh form, which NumPy vectorises."""
    return 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))

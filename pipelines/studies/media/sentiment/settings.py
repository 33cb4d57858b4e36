"""The media study's settings for reading text."""

from pydantic import Field

from pipelines.settings import Settings


class SentimentSettings(Settings):
    encoder: str = Field(
        "Xenova/all-MiniLM-L6-v2",
        min_length=1,
        description='The sentence encoder: a Hugging Face model or a folder with ONNX weights, or "none".',
    )
    sentiment_words: int = Field(
        7_000_000, ge=10_000, description="Sentiment is learned from a sample of reviews with at most this many words."
    )
    encoder_words: int = Field(
        1_000_000,
        ge=10_000,
        description="How many of those words are encoded. Candidates are chosen and tested on the encoded reviews.",
    )
    neural: bool = Field(False, description="Also try four neural networks for sentiment. Needs the neural extra.")
    neural_minutes: float = Field(15, gt=0, le=10_000, description="The time budget for training all four networks.")
    neural_model: str = Field(
        "intfloat/e5-small-v2",
        min_length=1,
        description="The transformer to fine-tune: a Hugging Face model or a folder with safetensors weights.",
    )

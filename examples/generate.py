"""Streams a language model's greedy text.

    optimum-cli export onnx --model HuggingFaceTB/SmolLM2-135M-Instruct smollm2
    python examples/generate.py smollm2 "Once upon a time"

The folder has model.onnx and tokenizer.json, as Optimum and onnxruntime-genai write them.
"""

import sys
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import netparity


def main(folder: str, prompt: str, most_tokens: str = "200") -> None:
    tokenizer = Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
    ends = {id_ for id_, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    state = netparity.Session(Path(folder, "model.onnx")).start()
    tokens = tokenizer.encode(prompt).ids
    # It holds back a character whose bytes are spread over several tokens.
    stream = DecodeStream(ids=tokens)
    print(prompt, end="", flush=True)
    for _ in range(int(most_tokens)):
        tokens = [int(state.feed(tokens).argmax())]
        if tokens[0] in ends:
            break
        print(stream.step(tokenizer, tokens[0]) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(f"usage: {sys.argv[0]} FOLDER PROMPT [MOST_TOKENS]")
    main(*sys.argv[1:])

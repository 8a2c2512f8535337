"""Checks that involve a torch.nn.Module. Importing any of these imports PyTorch and ONNX."""

"""Encoders for tests: a small real one, and a tiny random one in a folder."""

import string

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", *string.punctuation, *string.ascii_lowercase]
PIECES += [f"##{letter}" for letter in string.ascii_lowercase]


def save_tiny_encoder(folder, seed=0):
    """Three layers of 16, which take 38 pieces at a time. Nearly every letter is a piece."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 1, "intermediate_size": 16}
    config = BertConfig(vocab_size=len(PIECES), max_position_embeddings=42, initializer_range=0.3, **sizes)
    BertModel(config).save_pretrained(folder)
    BertTokenizer(vocab={piece: number for number, piece in enumerate(PIECES)}).save_pretrained(folder)
    return folder


def save_tiny_byte_encoder(folder, kind, **settings):
    """Three layers of the model type `kind`, whose tokeniser keeps a space only where the text has one."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    pieces = ["[PAD]", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokeniser = Tokenizer(models.BPE({piece: number for number, piece in enumerate(pieces)}, []))
    tokeniser.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    PreTrainedTokenizerFast(tokenizer_object=tokeniser, pad_token="[PAD]").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 1, "intermediate_size": 16}
    special = dict.fromkeys((f"{name}_token_id" for name in ("pad", "bos", "eos", "cls", "sep")), 0)
    config = AutoConfig.for_model(
        kind, vocab_size=len(pieces), initializer_range=0.3, **sizes, **special, **settings
    )
    AutoModel.from_config(config).save_pretrained(folder)
    return folder

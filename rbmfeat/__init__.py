"""Transition-based dependency parsing with declarative features and RBM word vectors."""

from pkgutil import extend_path

# In a checkout's root this folder hides the installed package, which alone holds parser/ and ext/.
__path__ = extend_path(__path__, __name__)

"""The encoders that a recipe can name as its `kind`."""

from turntag_training.encoders.baselines import MaxTdnnOptions, NbowOptions
from turntag_training.encoders.cnn import CnnOptions
from turntag_training.encoders.dcnn import DcnnOptions
from turntag_training.encoders.lstm import LstmOptions
from turntag_training.encoders.transformer import TransformerOptions

EncoderOptions = (
    CnnOptions | LstmOptions | DcnnOptions | NbowOptions | MaxTdnnOptions | TransformerOptions
)

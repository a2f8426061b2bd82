"""Sidescan sonar: XTF files, mosaics and waterfall pictures, from pings to contacts."""

<?php
namespace Depot;

class Tray
{
    public function __construct()
    {
    }

    public function fill(): int
    {
        $later = function () {
            return 2;
        };
        return 1;
    }

    public function drain(): int
    {
        return 0;
    }

    /** @codeCoverageIgnore */
    public function hidden(): int
    {
        return 3;
    }

    public function idle(): void
    {
    }
}

function weigh(): int
{
    return 4;
}

function measure(): int
{
    return 5;
}

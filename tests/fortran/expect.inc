    ! Assertions, for a module that has rank and error_unit.

    subroutine expect(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        write (error_unit, '(a, i0, 4a)') 'rank ', rank, ' failed: ', what, '; last error: ', &
            pexch_last_error()
        error stop 1
    end subroutine

    subroutine ok(status)
        integer, intent(in) :: status
        call expect(status == PEXCH_OK, 'a call that should succeed')
    end subroutine
